// What the gate's admin API answers. See src/gate/admin/.

type Status = {
  version: string; principal: string; role: 'viewer' | 'operator' | 'admin'; approver: boolean; hosts: string[];
  sees_all: boolean; may_pause: boolean; may_resume: boolean;
  paused?: { by: string; since: string; reason?: string };
  last_record: number; last_sample: number; pending_plans: number; running_jobs: number; open_alerts: number;
};

type PlanSummary = {
  plan_id: string; state: string; tool: string; host?: string; tier: string; principal: string; source: string;
  description: string; created_at: string; expires_at?: string; approved_by?: string; denied_by?: string; reason?: string;
  first_approver?: string; started_by?: string; outcome?: string; undo_of?: string; undone_by?: string;
  stands_in_part?: boolean; may_undo?: boolean;
};

type Change = { action: string; resource_type: string; resource_id: string; diff?: string; [more: string]: unknown };

type Step = {
  step: number; tool: string; description: string; arguments?: Record<string, unknown>; check?: string; provisional?: string;
  undoable?: boolean; undo?: string;
};

type Plan = {
  id: string; tool: string; tier: string; description: string; principal: string; source: string; expires_at: string;
  arguments: Record<string, unknown>; targets: { kind: string; name: string; host?: string; affected_only?: boolean }[];
  changes: Change[]; warnings: string[]; blocking_resources?: string[]; undoable: boolean; undo: string;
  undo_of?: string; preview_on_request?: boolean; reason?: string; only_reads?: boolean; steps?: Step[]; on_failure?: string;
  approvers?: number; first_approver?: string;
};

type Part = { step?: number; tool?: string; outcome: string; hosts?: string; message?: string };

type StoredPlan = PlanSummary & {
  plan: Plan; may_decide: boolean; may_withdraw: boolean; is_own: boolean; job?: Job; parts?: Part[]; stands?: string[]; notes?: string[];
};

type Grant = {
  grant_id: string; principal: string; approved_by: string; plan_id: string; expires_at: string; uses: number; allows: string[]; may_end: boolean;
};

type Question = { plan_id: string; plan: Plan; name_to_type?: string; grant_terms?: string[] };

type AuditRecord = {
  seq: number; time: string; principal: string; source: string; tool: string; host?: string; tier: string;
  outcome: string; arguments: Record<string, unknown>; duration_ms: number; plan_id?: string; message?: string;
  rule?: string; code?: string; approved_by?: string; approved_via?: string; via?: string; undo_of?: string;
  dry_run?: boolean; changes?: Change[];
};

type Job = {
  job_id: string; plan_id: string; description: string; tool: string; host?: string; principal: string; state: string;
  cancellable: boolean; stopping: boolean; may_cancel: boolean; started_at: string; finished_at?: string; percent: number; message?: string;
  running_on?: string;
};

type Alert = { alert_id: string; check_id: string; severity: 'warn' | 'crit'; message: string; first_seen: string; acknowledged_by?: string };

type Measure = 'load' | 'memory_pct' | 'disk_pct';
type Sample = { time: number; seen_from?: number; seen_to?: number } & Partial<Record<Measure, number>>;

type Finding = {
  check_id: string; name: string; status: string; actual?: string; expected?: string; impact?: string; evidence?: string; recommended_action?: string;
};

type Schedule = { now: number; every_ms: number; monitored: boolean };
type HostBasics = { name: string; groups: string[]; watched: boolean; health: string; latest?: Sample };
type HostRow = HostBasics & { worst_alert?: string; alert_count: number; checked?: number };

type Host = HostBasics & Schedule & {
  alerts: Alert[]; samples: Sample[]; check?: { time: number; status: string; message?: string; findings: Finding[] };
  past_alerts: { severity: string; message: string; first_seen: number; cleared: number }[];
};

type Hosts = Schedule & { hosts: HostRow[]; counts: Record<string, number>; groups: string[]; total: number; page_size: number };

type Said = { message?: string; notes?: string[]; plan_id?: string; state?: string; plan?: Plan; needs_approval?: boolean };

type Answers = {
  login: { proof: string }; logout: Said; status: Status; plans: { plans: PlanSummary[]; total: number };
  plan: StoredPlan; review: Question; approve: Said; deny: Said; withdraw: Said; start: Said; pause: Said; resume: Said; call: Said;
  changes: { changes: PlanSummary[]; next_before?: string }; grants: { grants: Grant[] }; revoke_grant: Said;
  verify: { records: number; head: string }; records: { records: AuditRecord[] };
  jobs: { jobs: Job[] }; hosts: Hosts; host: Host;
};

/** `refresh` runs when the page opens, and whenever the gate's state has moved. */
type Page = { element: HTMLElement; refresh(status: Status): Promise<void> };

type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>;
