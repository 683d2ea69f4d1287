"""What each check found, in words, and the summary of them all."""
