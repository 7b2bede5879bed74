# AGF on fine-tuned BERT, with a schedule that fits a CPU.
architecture: agf
encoder: google-bert/bert-base-uncased
config:
  variant: agf
head_learning_rate: 5e-4
stage_epochs: {aspects: 4, opinions: 4, sentiment: 2}
training:
  learning_rate: 5e-5
