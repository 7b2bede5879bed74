# Negative pairs from random tags (Table 4 of the paper).
extends: iacos-minilm
config:
  negatives: random
