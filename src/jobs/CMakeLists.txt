dispatchprobe_component(jobs LINK dispatchprobe_workload dispatchprobe_gpu dispatchprobe_record dispatchprobe_formats
                        dispatchprobe_analysis dispatchprobe_report cereal::cereal)

dispatchprobe_embed_matching(dispatchprobe_jobs demo_recordings demos/*.dprobe)
