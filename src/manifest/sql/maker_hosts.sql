SELECT host FROM maker_hosts;
