add_subdirectory(builder)
dispatchprobe_component(formats HOT EXCLUDE "^builder/"
                        LINK dispatchprobe_builder simdjson::simdjson SQLite::SQLite3 ZLIB::ZLIB LibArchive::LibArchive)
