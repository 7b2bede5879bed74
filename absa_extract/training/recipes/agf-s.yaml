# agf with attention from probabilities, not logits.
extends: agf
config:
  attention_input: probabilities
