"""The images that scripts show to the model."""
