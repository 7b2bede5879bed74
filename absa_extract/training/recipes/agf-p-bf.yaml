# agf-bf as a pipeline: opinions and sentiment are trained apart, with no attention.
extends: agf-bf
config:
  variant: agf-p
