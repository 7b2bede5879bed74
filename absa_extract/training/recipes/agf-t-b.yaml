# agf-b with its opinions from a separately trained tagger.
extends: agf-b
config:
  variant: agf-t
