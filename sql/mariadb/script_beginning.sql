SET NAMES utf8mb4;
SET @old_mode = @@sql_mode, @old_zone = @@time_zone, @changed = NULL;
SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', time_zone = '+00:00';
START TRANSACTION;
