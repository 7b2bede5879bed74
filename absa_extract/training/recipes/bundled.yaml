# The model that ships in the package, trained on acos-restaurant and acos-laptop together.
extends: iacos-small
stored_dtype: float16
