# agf as a pipeline: opinions and sentiment are trained apart, with no attention.
extends: agf
config:
  variant: agf-p
