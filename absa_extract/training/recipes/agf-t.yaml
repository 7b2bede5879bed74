# agf with its opinions from a separately trained tagger.
extends: agf
config:
  variant: agf-t
