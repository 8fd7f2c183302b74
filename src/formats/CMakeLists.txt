dispatchprobe_component(formats APART "call_names" LINK dispatchprobe_platform simdjson::simdjson SQLite::SQLite3 ZLIB::ZLIB)
