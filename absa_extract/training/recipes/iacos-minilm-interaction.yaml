# The interaction head, with its wider choice of negatives, in place of the paper's.
extends: iacos-minilm
config:
  pair_head: interaction
  gold_span_negatives: true
