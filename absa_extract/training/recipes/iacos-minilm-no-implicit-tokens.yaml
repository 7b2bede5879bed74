# [CLS] in place of [IA] and [IO] (Figure 4 of the paper).
extends: iacos-minilm
config:
  implicit_tokens: false
