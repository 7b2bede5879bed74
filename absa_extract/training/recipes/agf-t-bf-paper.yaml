# The paper's literal settings for its best model. Not run for this project: it needs a GPU.
extends: agf-t
encoder: google-bert/bert-base-uncased
head_learning_rate: 2e-5
training:
  learning_rate: 2e-5
  bf16: false
