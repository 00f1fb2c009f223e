"""The bot fetches the collector's output itself. Nothing here knows of Slack, or of any one transport.

`commands` runs an app's commands, and `taking` turns what they print into evidence. `asking` lets a case wait for a
look, `looker` takes it and hands it over, `schedule` says what in it is new, and `news` tells people that.
"""
