# For HTTP in place of Socket Mode, see docs/setup.md.
display_information:
  name: queue-triage
  description: Tells a Laravel job timeout from a queue outage, and files one ticket.
features:
  bot_user:
    display_name: queue-triage
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /queue-triage
      description: Triage a queue worker that vanished
      usage_hint: "[log lines | status | report | resolve | help]"
      should_escape: true
  shortcuts:
    - name: Triage this message
      type: message
      callback_id: triage_message
      description: Read this message and its files as evidence of a queue problem
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:read
      - chat:write
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - im:write
      - mpim:history
      - mpim:read
      - usergroups:read
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - file_deleted
      - member_joined_channel
      - message.channels
      - message.groups
      - message.im
      - message.mpim
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  token_rotation_enabled: false
  org_deploy_enabled: false
