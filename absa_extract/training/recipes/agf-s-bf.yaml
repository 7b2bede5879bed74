# agf-bf with attention from probabilities, not logits.
extends: agf-bf
config:
  attention_input: probabilities
