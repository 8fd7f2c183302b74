dispatchprobe_component(jobs LINK dispatchprobe_measure dispatchprobe_tracing dispatchprobe_formats
                        dispatchprobe_analysis dispatchprobe_report dispatchprobe_watch)

dispatchprobe_embed_matching(dispatchprobe_jobs demo_recordings demos/*.dprobe)
