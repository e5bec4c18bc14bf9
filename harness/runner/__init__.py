"""From what the user asked for to a run. `stages.py` tells the story."""
