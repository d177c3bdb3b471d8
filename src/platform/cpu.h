/* What depends on the processor. */
#pragma once

/* Call it after assembly code that leaves the upper halves of x86's vector registers in use. Until
 * they are cleared, the compiler's own vector code runs several times slower. */
void ce_cpu_clear_wide_registers(void);
