# agf-b with attention from probabilities, not logits.
extends: agf-b
config:
  attention_input: probabilities
