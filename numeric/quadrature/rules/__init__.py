"""The rules that integrate one smooth piece."""
