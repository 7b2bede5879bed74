# L1 + L2 alone (Figure 4 of the paper).
extends: iacos-minilm
config:
  multi_task: false
