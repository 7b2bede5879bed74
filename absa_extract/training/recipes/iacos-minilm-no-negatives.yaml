# Gold pairs only (Table 4 of the paper).
extends: iacos-minilm
config:
  negatives: none
