"""The rows under review and what they hold, apart from any model."""
