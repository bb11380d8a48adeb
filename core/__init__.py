"""The models: text and arrays in, arrays out."""
