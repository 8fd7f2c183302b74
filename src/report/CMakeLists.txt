dispatchprobe_component(report LINK dispatchprobe_preflight nlohmann_json::nlohmann_json)

dispatchprobe_embed_matching(dispatchprobe_report overview_guides ${PROJECT_SOURCE_DIR}/src/catalog/guides/*.md)
dispatchprobe_embed_matching(dispatchprobe_report finding_guides ${PROJECT_SOURCE_DIR}/src/catalog/guides/findings/*.md)
dispatchprobe_embed_matching(dispatchprobe_report strategy_guides ${PROJECT_SOURCE_DIR}/src/catalog/guides/strategies/*.md)
dispatchprobe_embed_matching(dispatchprobe_report page_modules ${PROJECT_SOURCE_DIR}/web/src/*.js)
dispatchprobe_embed_matching(dispatchprobe_report page_styles ${PROJECT_SOURCE_DIR}/web/src/*.css)
