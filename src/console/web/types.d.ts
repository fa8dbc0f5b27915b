// What the gate's admin API answers. See src/gate/admin/.

type Status = {
  version: string; principal: string; role: 'viewer' | 'operator' | 'admin'; approver: boolean; hosts: string[];
  paused?: { by: string; since: string; reason?: string };
  last_record: number; last_sample: number; pending_plans: number; running_jobs: number; open_alerts: number;
};

type PlanSummary = {
  plan_id: string; state: string; tool: string; host?: string; tier: string; principal: string; source: string;
  description: string; created_at: string; expires_at?: string; approved_by?: string; denied_by?: string; reason?: string;
  first_approver?: string;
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

type StoredPlan = PlanSummary & { plan: Plan; may_decide: boolean; outcome?: string };

type Question = { plan_id: string; plan: Plan; name_to_type?: string; grant_terms?: string[] };

type AuditRecord = {
  seq: number; time: string; principal: string; source: string; tool: string; host?: string; tier: string;
  outcome: string; arguments: Record<string, unknown>; duration_ms: number; plan_id?: string; message?: string;
  rule?: string; code?: string; approved_by?: string; approved_via?: string; via?: string; undo_of?: string;
  dry_run?: boolean; changes?: Change[];
};

type Job = {
  job_id: string; plan_id: string; description: string; tool: string; host?: string; principal: string; state: string;
  cancellable: boolean; started_at: string; finished_at?: string; percent: number; message?: string;
};

type Alert = { alert_id: string; severity: 'warn' | 'crit'; message: string; first_seen: string; acknowledged_by?: string };

type Measure = 'load' | 'memory_pct' | 'disk_pct';
type Sample = { time: number } & Partial<Record<Measure, number>>;

type Host = {
  name: string; groups: string[]; watched: boolean; alerts: Alert[]; samples: Sample[];
  latest?: Sample & { status: string; message?: string };
};

type Fleet = { now: number; step_ms: number; every_ms: number; hosts: Host[] };

type Said = { message?: string; notes?: string[]; plan_id?: string; state?: string };

type Answers = {
  login: { proof: string }; logout: Said; status: Status; plans: { plans: PlanSummary[]; total: number };
  plan: StoredPlan; review: Question; approve: Said; deny: Said; pause: Said; resume: Said; call: Said;
  verify: { records: number; head: string }; records: { records: AuditRecord[]; undoable: string[] };
  jobs: { jobs: Job[] }; fleet: Fleet;
};

/** `refresh` runs when the page opens, and whenever the gate's state has moved. */
type Page = { element: HTMLElement; refresh(status: Status): Promise<void> };

type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>;
