// The contract of the store in which replicas keep their shared Lease.

export interface LeaseRecord {
  /** Empty if it has been released. */
  holder: string;
  renewTime: string;
  /** A follower that receives a webhook changes this, to tell the leader to fetch. */
  nudge: string;
}

/** Compare-and-swap on one record. Both reject if the store cannot be used. */
export interface LeaseStore {
  read(signal: AbortSignal): Promise<LeaseRecord | undefined>;
  /** False if the record has changed since it was last read or written. */
  write(record: LeaseRecord, seconds: number, signal: AbortSignal): Promise<boolean>;
}
