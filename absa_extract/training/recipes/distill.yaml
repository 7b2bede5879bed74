# The default student: the bundled model, on the scores of a teacher.
extends: fine-tune
encoder_dropout: false
