"""Who passes a challenge: pictures, films and people who follow the prompts."""
