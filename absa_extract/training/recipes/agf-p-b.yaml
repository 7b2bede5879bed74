# agf-b as a pipeline: opinions and sentiment are trained apart, with no attention.
extends: agf-b
config:
  variant: agf-p
