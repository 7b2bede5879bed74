# AGF on frozen BERT, with the settings of the paper's code. Not run for this project.
extends: agf
encoder: google-bert/bert-base-uncased
config:
  freeze_encoder: true
