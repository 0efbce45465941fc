"""What any long-lived process needs: limits, periodic tasks, logging and memory."""
