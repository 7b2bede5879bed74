# Mean pooling in place of multi-head attention (Figure 4 of the paper).
extends: iacos-minilm
config:
  attention: false
