"""Feature effects: PDP, ICE, ALE, pairs and importance."""
