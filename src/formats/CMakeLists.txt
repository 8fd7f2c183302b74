dispatchprobe_component(formats LINK dispatchprobe_platform simdjson::simdjson SQLite::SQLite3 ZLIB::ZLIB)
