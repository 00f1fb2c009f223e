"""What a rule about the queues gets, and the report."""

from bot.classifier.rules.incident import Incident

Evidence = Incident
