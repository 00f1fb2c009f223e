"""What a rule about one workload gets."""

from bot.classifier.rules.incident import Incident

Workload = Incident
