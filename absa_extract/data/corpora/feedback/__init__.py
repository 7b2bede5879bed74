"""The feedback corpus: model-labelled complaints, requests and praise from about a hundred domains."""
