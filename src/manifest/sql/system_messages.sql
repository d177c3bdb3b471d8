SELECT english, text, legacy FROM system_messages;
