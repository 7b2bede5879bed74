# agf-bf with its opinions from a separately trained tagger.
extends: agf-bf
config:
  variant: agf-t
