#include <array>

#include "model/job_fields.h"

namespace sluice {
namespace {

using enum Scope;

constexpr JobField squeue(std::string_view name, std::string_view title, std::string_view text = "(null)",
                          Scope scope = kJobs, char letter = 0) {
  return {.squeue = {name, letter, title, scope, text}};
}

constexpr JobField sacct(std::string_view name, int width, std::string_view text = "", Scope scope = kJobs) {
  return {.sacct = {name, width, scope, text}};
}

constexpr auto kVacantFields = std::to_array<JobField>({
    squeue("AssocID", "ASSOC_ID", "0"),
    squeue("BoardsPerNode", "BOARDS_PER_NODE", "0"),
    squeue("BurstBuffer", "BURST_BUFFER"),
    squeue("BurstBufferState", "BURST_BUFFER_STATE"),
    squeue("ClusterFeature", "CLUSTER_FEATURES"),
    squeue("Container", "CONTAINER", "(null)", kBoth),
    squeue("ContainerID", "CONTAINER_ID", "(null)", kBoth),
    squeue("ContainerType", "CONTAINER_TYPE", "(null)", kBoth),
    squeue("CoreSpec", "CORE_SPEC", "N/A", kJobs, 'X'),
    squeue("CronJob", "CRON_JOB", "No"),
    squeue("DelayBoot", "DELAY_BOOT", "0:00"),
    squeue("MCSLabel", "MCSLABEL"),
    squeue("Network", "NETWORK", "(null)", kBoth),
    squeue("NTPerBoard", "NTASKS_PER_BOARD", "0"),
    squeue("Origin", "ORIGIN", "NA"),
    squeue("OriginRaw", "ORIGIN_RAW", "NA"),
    squeue("PreemptTime", "PREEMPT_TIME", "N/A"),
    squeue("Profile", "PROFILE", "NotSet"),
    squeue("Reboot", "REBOOT", "0"),
    squeue("ReqSwitch", "REQ_SWITCH", "0"),
    squeue("ResizeTime", "RESIZE_TIME", "N/A"),
    squeue("Reservation", "RESERVATION", "(null)", kJobs, 'v'),
    squeue("ResvPort", "RESERVED_PORTS", "(null)", kSteps),
    squeue("SegmentSize", "SEGMENT_SIZE", "0"),
    squeue("SiblingsActive", "ACTIVE_SIBLINGS", "NA"),
    squeue("SiblingsActiveRaw", "ACTIVE_SIBLINGS_RAW", "NA"),
    squeue("SiblingsViable", "VIABLE_SIBLINGS", "NA"),
    squeue("SiblingsViableRaw", "VIABLE_SIBLINGS_RAW", "NA"),
    squeue("Sluid", "SLUID", "N/A", kJobs, 's'),
    squeue("SPerBoard", "SOCKETS_PER_BOARD", "0"),
    squeue("tres-freq", "TRES_FREQ", "N/A", kBoth),
    squeue("tres-per-step", "TRES_PER_STEP", "(null)", kSteps),
    squeue("Wait4Switch", "WAIT4SWITCH", "0:00"),

    sacct("AssocID", 7, "0", kBoth),
    sacct("AveCPUFreq", 10, "0", kSteps),
    sacct("BlockID", 16),
    sacct("ConsumedEnergy", 14, "0", kBoth),
    sacct("ConsumedEnergyRaw", 17, "0", kBoth),
    sacct("Container", 19),
    sacct("DBIndex", 10, "0", kBoth),
    sacct("McsLabel", 12),
    sacct("OriginalSLUID", 14),
    sacct("QOSRAW", 6),
    sacct("QOSREQ", 10),
    sacct("ReqReservation", 20),
    sacct("Reservation", 20),
    sacct("ReservationId", 8),
    sacct("SegmentSize", 11),
    sacct("SLUID", 14),
    sacct("WCKeyID", 10, "0"),
});

}  // namespace

std::span<const JobField> vacant_job_fields() { return kVacantFields; }

}  // namespace sluice
