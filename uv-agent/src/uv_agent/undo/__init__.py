"""What scripts changed in the workspace, and putting it back."""
