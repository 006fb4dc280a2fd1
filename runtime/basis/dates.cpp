// Date and Time.
#include <sys/time.h>

#include <ctime>

namespace {

std::tm date_in;   // what the Basis sets, field by field
std::tm date_out;  // what it reads

}  // namespace

extern "C" {

int Time_getTimeOfDay(time_t* seconds, suseconds_t* microseconds) {
  timeval now = {};
  const int status = gettimeofday(&now, nullptr);
  *seconds = now.tv_sec;
  *microseconds = now.tv_usec;
  return status;
}

int Date_gmTime(const time_t* time) { return gmtime_r(time, &date_out) == nullptr ? -1 : 0; }

int Date_localTime(const time_t* time) {
  tzset();  // localtime_r need not notice a change of TZ
  return localtime_r(time, &date_out) == nullptr ? -1 : 0;
}

// Seconds by which local standard time is behind UTC.
double Date_localOffset() {
  const time_t now = std::time(nullptr);
  std::tm utc = {};
  gmtime_r(&now, &utc);
  return std::difftime(std::mktime(&utc), now);
}

time_t Date_mkTime() { return std::mktime(&date_in); }
size_t Date_strfTime(char* text, size_t size, const char* format) {
  return std::strftime(text, size, format, &date_in);
}

int Date_Tm_getYear() { return date_out.tm_year; }
int Date_Tm_getMon() { return date_out.tm_mon; }
int Date_Tm_getMDay() { return date_out.tm_mday; }
int Date_Tm_getHour() { return date_out.tm_hour; }
int Date_Tm_getMin() { return date_out.tm_min; }
int Date_Tm_getSec() { return date_out.tm_sec; }
int Date_Tm_getWDay() { return date_out.tm_wday; }
int Date_Tm_getYDay() { return date_out.tm_yday; }
int Date_Tm_getIsDst() { return date_out.tm_isdst; }

void Date_Tm_setYear(int value) { date_in.tm_year = value; }
void Date_Tm_setMon(int value) { date_in.tm_mon = value; }
void Date_Tm_setMDay(int value) { date_in.tm_mday = value; }
void Date_Tm_setHour(int value) { date_in.tm_hour = value; }
void Date_Tm_setMin(int value) { date_in.tm_min = value; }
void Date_Tm_setSec(int value) { date_in.tm_sec = value; }
void Date_Tm_setWDay(int value) { date_in.tm_wday = value; }
void Date_Tm_setYDay(int value) { date_in.tm_yday = value; }
void Date_Tm_setIsDst(int value) { date_in.tm_isdst = value; }

}  // extern "C"
