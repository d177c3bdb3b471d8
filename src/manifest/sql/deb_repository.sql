SELECT folder FROM deb_repositories WHERE release = ?1 AND platform = ?2;
