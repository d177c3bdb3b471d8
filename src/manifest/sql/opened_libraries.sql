SELECT user, opens FROM opened_libraries;
