import type { Provider } from "../../model/provider.ts";
import { hardwareCsv } from "./csv/format.ts";
import { CSV } from "./csv/rules.ts";
import { health } from "./health.ts";
import { BMC_MACHINE, EKSA_CLUSTER, HARDWARE } from "./kinds.ts";
import { hardwareRules } from "./rules/hardware.ts";
import { bmcOf, credentialsOf } from "./servers.ts";
import { steps } from "./steps.ts";
import { configsOf, units } from "./units.ts";

/** EKS Anywhere on bare metal. */
export const tinkerbell: Provider = {
  name: "tinkerbell",
  schemas: "tinkerbell.json",
  formats: [hardwareCsv],
  rules: [...Object.values(CSV), ...hardwareRules],
  kinds: {
    [HARDWARE]: {
      secretFields: [
        "/spec/userData",
        "/spec/vendorData",
        "/spec/metadata/instance/userdata",
        "/spec/metadata/instance/crypted_root_password",
      ],
      // Turning netboot back on would reinstall a running server at its next boot.
      controlledFields: () => ["/spec/interfaces/*/netboot/allowPXE", "/spec/interfaces/*/disableDhcp"],
      needs: bmcOf,
    },
    [BMC_MACHINE]: { needs: credentialsOf },
    [EKSA_CLUSTER]: { needs: configsOf },
  },
  carriesMachines: [`${HARDWARE}/*`, `${EKSA_CLUSTER}/*`],
  units,
  steps,
  health,
};
