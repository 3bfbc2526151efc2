"""A conversation on screen: `ChatView`, its transcript, its questions and its prompt."""
