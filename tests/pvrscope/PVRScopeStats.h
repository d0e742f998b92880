/* Declares what the bridge uses of PVRScopeStats, for machines without
 * Imagination's SDK. Names, values and layouts are the SDK's. */
#ifndef TEST_PVRSCOPE_STATS_H
#define TEST_PVRSCOPE_STATS_H

enum EPVRScopeInitCode {
  ePVRScopeInitCodeOk = 0,
  ePVRScopeInitCodeOutOfMem = 1,
  ePVRScopeInitCodeDriverSupportNotFound = 2,
  ePVRScopeInitCodeDriverSupportInsufficient = 3,
};

enum EPVRScopeStandardCounter {
  ePVRScopeStandardCounter_Load_Renderer = 2,
  ePVRScopeStandardCounter_Load_Tiler = 3,
  ePVRScopeStandardCounter_Load_Shader_Pixel = 5,
  ePVRScopeStandardCounter_Load_Shader_Vertex = 6,
  ePVRScopeStandardCounter_Load_Shader_Compute = 7,
};

struct SPVRScopeImplData;

struct SPVRScopeCounterDef {
  const char *pszName;
  int nBoolPercentage;
  unsigned nGroup;
};

struct SPVRScopeCounterReading {
  float *pfValueBuf;
  unsigned nValueCnt;
  unsigned nReadingActiveGroup;
};

enum EPVRScopeInitCode PVRScopeInitialise(struct SPVRScopeImplData **scope);
void PVRScopeDeInitialise(struct SPVRScopeImplData **scope,
                          struct SPVRScopeCounterDef **counters,
                          struct SPVRScopeCounterReading *reading);
int PVRScopeGetCounters(struct SPVRScopeImplData *scope, unsigned *count,
                        struct SPVRScopeCounterDef **counters,
                        struct SPVRScopeCounterReading *reading);
unsigned PVRScopeFindStandardCounter(unsigned count,
                                     const struct SPVRScopeCounterDef *counters,
                                     unsigned group,
                                     enum EPVRScopeStandardCounter id);
int PVRScopeReadCounters(struct SPVRScopeImplData *scope,
                         struct SPVRScopeCounterReading *reading);
void PVRScopeSetGroup(struct SPVRScopeImplData *scope, unsigned group);

#endif
